"""The steps from format 2 to format 3. They use no model or table of the bot, as those change later."""
