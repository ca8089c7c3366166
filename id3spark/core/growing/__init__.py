"""From codes to nodes: counting, choosing splits, growing and pruning."""
