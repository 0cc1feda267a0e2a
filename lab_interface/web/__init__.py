"""The web app: server-rendered pages for the people who melt and measure."""
