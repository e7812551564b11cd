"""ModNet (Doncieux and Meyer): networks assembled from modules, and the pools and patterns that seed them."""
