"""Transformers as JSON, as safetensors and as other libraries save them."""
