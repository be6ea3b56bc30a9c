"""Reading English in code, so that a small model is left only the choices that it makes well.

The planner, the worker and the reviewer share this package. It is not a service.
"""
