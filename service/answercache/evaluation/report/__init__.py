"""One description of a report, which the terminal and the HTML page both draw."""
