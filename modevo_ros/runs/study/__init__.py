"""Studies: conditions × seeds, on local cores or a Dask cluster."""
