TEST = "tests/product/test_budget.py"
BREAKS = [
    ("a part's weight", "claims/budget.py", "Fraction(weight) / total", "Fraction(weight)", TEST),
    ("each event's level", "claims/budget.py", "Fraction(1, events)", "Fraction(2, events)", TEST),
    ("a share used twice", "claims/budget.py", "_is_used = True", "_is_used = False", TEST),
]
