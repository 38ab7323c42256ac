// Opening the page asks for a learning curve when the one shown is out of date.
// htmx takes over the forms only when the document is ready.
addEventListener("load", () => document.querySelector("form[data-due]")?.requestSubmit());
