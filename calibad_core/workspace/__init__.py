"""What a person has loaded and done, apart from any page that shows it."""
