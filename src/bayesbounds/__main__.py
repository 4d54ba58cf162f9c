from bayesbounds.cli.app import main

main()
