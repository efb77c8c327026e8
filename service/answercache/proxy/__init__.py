"""The drop-in proxy: both layers for a provider's own SDK."""
