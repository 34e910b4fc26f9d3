"""What is handed in.

`ctxlab submit` and the grader both read work through `contents`, so they find the same things.
"""
