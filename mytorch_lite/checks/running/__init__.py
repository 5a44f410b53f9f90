"""Tries an answer on every case. A check has three parts, which may be in different processes:

runner.py    calls the answer, and reports what it saw as plain values; needs NumPy alone
expected.py  holds torch's results, which `torch_results.py` computes or a recording supplies
judge.py     compares the two; needs NumPy alone

`trials.py` takes the three through all the cases of a check.
"""
