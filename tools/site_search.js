// Goes at the top of the theme's search worker, which scores each word of a query alone. This puts
// the pages and sections that hold the whole query first, and otherwise keeps the theme's order.
{
  const [SETUP, QUERY, RESULT] = [0, 2, 3]; // The theme's types of message.
  const WORD = /\p{sc=Han}|(?:(?!\p{sc=Han})[\p{L}\p{N}])+/gu;
  const words = (html) =>
    " " + (html.toLowerCase().replace(/<[^>]*>/g, " ").match(WORD) ?? []).join(" ");
  const texts = new Map();
  let query = "";

  addEventListener("message", ({ data: { type, data } }) => {
    if (type === QUERY) query = words(data);
    if (type === SETUP)
      for (const doc of data.docs) texts.set(doc.location, words(`${doc.title} ${doc.text}`));
  });

  const holds = (section) => texts.get(section.location).includes(query);
  const post = self.postMessage.bind(self);
  self.postMessage = (message) => {
    if (message.type === RESULT) {
      const pages = message.data.items;
      for (const sections of pages) sections.sort((a, b) => holds(b) - holds(a));
      pages.sort((a, b) => holds(b[0]) - holds(a[0]));
    }
    post(message);
  };
}
