"""How a message travels. Nothing here touches the database."""
