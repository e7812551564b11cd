"""Ask/tell optimisers and genetic operators. They know networks, and no task."""
