"""Random data and procedures, compared with live R: python -m tests.differential --cases N --seed S"""
