"""A Khepera I or II on a serial port, and an emulator of one."""
