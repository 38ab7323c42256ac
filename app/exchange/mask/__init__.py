"""Leave a part of every picture out, such as a bonnet or a burnt-in clock."""
