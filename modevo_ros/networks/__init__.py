"""From genome to controller: the architectures, the circuit that they all compile to, and the controller file."""
