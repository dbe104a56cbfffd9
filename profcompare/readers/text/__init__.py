"""Tables and numbers in text, whoever wrote them."""
