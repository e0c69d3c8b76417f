"""The steps from format 1 to format 2. They use no model or table of the bot, as those change later."""
