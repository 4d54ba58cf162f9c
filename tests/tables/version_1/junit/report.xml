<testsuite name="s" tests="1"><testcase classname="c" name="t"/></testsuite>
