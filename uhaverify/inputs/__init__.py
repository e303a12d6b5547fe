"""What a question is about: its models, loaded onto one alphabet and checked."""
