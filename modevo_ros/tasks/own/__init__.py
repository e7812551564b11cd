"""Take a user's task, network, search or operator from a file or as a class, and check a task before it is used."""
