"""Nolfi's garbage-collecting Khepera."""
