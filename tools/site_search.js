// Goes at the top of the theme's search worker, which scores each word of a query alone. This puts
// the pages and sections that hold the whole query first, and otherwise keeps the theme's order.
// Each Chinese character is a word to the theme, so this also drops pages that have them apart.
{
  const [SETUP, QUERY, RESULT] = [0, 2, 3]; // The theme's types of message.
  const spaced = (text) => text.replace(/\p{sc=Han}/gu, " $& ");
  const plain = (html) => html.toLowerCase().replace(/<[^>]*>|[^\p{L}\p{N}]/gu, " ");
  const words = (html) => " " + spaced(plain(html)).trim().replace(/ +/g, " ");
  const texts = new Map();
  let query = "";

  addEventListener("message", ({ data: message }) => {
    if (message.type === QUERY) [query, message.data] = [message.data, spaced(message.data)];
    if (message.type === SETUP)
      for (const doc of message.data.docs) texts.set(doc.location, words(`${doc.title} ${doc.text}`));
  });

  const holds = (section, phrase = query) => texts.get(section.location).includes(words(phrase));
  const hasChinese = (section) => query.match(/\p{sc=Han}+/gu)?.some((run) => holds(section, run));
  const post = self.postMessage.bind(self);
  self.postMessage = (message) => {
    if (message.type === RESULT) {
      const pages = message.data.items;
      for (const sections of pages) sections.sort((a, b) => holds(b) - holds(a));
      pages.sort((a, b) => holds(b[0]) - holds(a[0]));
      const exact = pages.filter((sections) => sections.some(hasChinese));
      if (exact.length) message.data.items = exact;
    }
    post(message);
  };
}
