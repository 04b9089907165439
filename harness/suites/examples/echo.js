// Usage: node echo.js ADDRESS PORT
const [address, port] = process.argv.slice(2);

require("net")
  .createServer({ noDelay: true }, (socket) => socket.on("error", () => {}).pipe(socket))
  .listen({ host: address, port: Number(port), backlog: 4096 });
