"""GPT-2 and Llama-style models, in the folders that Hugging Face transformers saves."""
