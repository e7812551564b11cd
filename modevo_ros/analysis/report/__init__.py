"""`modevo report`: figures, tables and statistics for a run or a study."""
