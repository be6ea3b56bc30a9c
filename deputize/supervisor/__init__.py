"""Running a home's four services as processes.

A home has one supervisor at most. That of `deputize up` lasts until it is stopped. One that a
command starts lasts while any command holds a lease, which is an open connection to its control
socket, so that a command that is killed gives its lease up too.
"""
