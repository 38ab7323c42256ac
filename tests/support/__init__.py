"""What tests share: made-up images, an API client, and real server processes."""
