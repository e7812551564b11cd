"""`modevo inspect`: what a controller's modules do."""
