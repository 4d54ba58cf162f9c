"""Score one cell for `bayesbounds race`: does this cut-off diagnose this tumour rightly?"""

import json
import sys

cell = json.load(sys.stdin)
cut_off, patient = float(cell["candidate"]), cell["example"]
print((float(patient["logistic"]) >= cut_off) == (patient["diagnosis"] == "malignant"))
