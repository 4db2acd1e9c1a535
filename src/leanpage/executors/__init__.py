"""Runs the tasks of a file inline, in worker processes or on Ray.

A task changes nothing outside its worker, so a lost one can be run again. Whatever must last, such as saved pages, the
budget and the keys, stays with the caller, whose `FileHost` answers the task's calls.
"""
