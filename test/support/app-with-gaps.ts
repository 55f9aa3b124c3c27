// A small real web app with seven planted gaps, a reference site for it, and the way to fix it.

import { once } from "node:events";
import { createServer } from "node:http";
import { PNG } from "pngjs";
import { backlogProject } from "./backlog-project.ts";

/** For each gap check, the keys of the findings that it should report. */
export const PLANTED = {
  routes: ["page:/about"],
  endpoints: ["endpoint:GET /api/orders"],
  components: ["component:PriceTag"],
  images: ["image:/brand:design/brand.png"],
  stubs: ["stub:src/shipping.mjs:shippingCost"],
  velocity: ["reworked-file:src/cart.mjs"],
  dom: ["dom:/:button export orders"],
};

const SPEC = `# The shop

## Pages

- \`/\` lists the products
- \`/about\` tells who we are
- \`/brand\` shows our colours

## API

| method | path               | what              |
| ------ | ------------------ | ----------------- |
| GET    | /api/products      | all products      |
| GET    | /api/orders        | all orders        |
| DELETE | /api/orders        | forgets them      |
| GET    | /api/session/reset | empties the cart  |

## Components

- \`ProductList\` shows the products
- \`PriceTag\` shows one price

## Out of scope

The \`/admin\` page, and \`POST /api/refunds\`.
`;

const SERVER = `import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { routes } from "./src/routes.mjs";

createServer((request, response) => {
  const wanted = request.method + " " + request.url;
  appendFileSync(process.env.OUT + "/requests", wanted + "\\n");
  if (!routes[wanted]) return response.writeHead(404).end();
  try {
    const body = routes[wanted]();
    const isPage = typeof body === "string";
    response.writeHead(200, { "content-type": isPage ? "text/html" : "application/json" });
    response.end(isPage ? "<!doctype html>" + body : JSON.stringify(body));
  } catch (error) {
    response.writeHead(500).end(error.message);
  }
}).listen(Number(process.argv[2]), "127.0.0.1");
`;

/** The reference page. Its button is made by a script, so that only a browser sees it. */
const REFERENCE = `<!doctype html><header><nav><a href="/">Home</a></nav></header>
<main><h1>Products (12)</h1><label>Search <input type="search"></label><button hidden>Debug</button></main>
<script>
  const button = Object.assign(document.createElement("button"), { textContent: "Export orders" });
  document.querySelector("main").append(button);
</script>`;

function sources(isFixed) {
  const ifFixed = (fixed, planted = "") => (isFixed ? fixed : planted);
  return {
    "src/routes.mjs": `import { ProductList } from "./components.mjs";

const products = ["tea", "cake"];
const store = { ${ifFixed("orders: []")} };

export const routes = {
  "GET /": () => \`<header><nav><a href="/">Home</a> <a href="/about">About</a></nav></header>
    <main><h1>Products (2)</h1><label>Search <input></label>\${ProductList(products)}
    ${ifFixed("<button>Export orders</button>")}</main>\`,
  "GET /brand": () => '<body style="margin:0"><div style="height:100px;background:${ifFixed("#003399", "#cc3300")}"></div>',
  "GET /api/products": () => products,
  "GET /api/orders": () => store.orders.slice(),
  "DELETE /api/orders": () => store.orders.splice(0),
  "GET /api/session/reset": () => ({}),
  ${ifFixed('"GET /about": () => "<h1>About us</h1>",')}
};
`,
    "src/components.mjs": `export const ProductList = (names) => names.map((name) => "<p>" + name).join("");
${ifFixed('export const PriceTag = (cents) => "<b>" + cents / 100 + "</b>";')}
`,
    "src/shipping.mjs": `export function shippingCost(grams) {
  ${ifFixed("return 300 + grams;", 'throw new Error("not implemented");')}
}
`,
  };
}

/** A blue band over white. */
function brandImage() {
  const image = new PNG({ width: 400, height: 300 });
  image.data.fill(255).fill(Buffer.from([0x00, 0x33, 0x99, 0xff]), 0, 400 * 100 * 4);
  return PNG.sync.write(image);
}

/** A server on loopback, until the test ends. Returns its URL. */
export async function serve(t, answer) {
  const server = createServer(answer).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/`;
}

export function servePage(t, html) {
  return serve(t, (_, response) => response.setHeader("content-type", "text/html").end(html));
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** A tasks track `t` whose backlog has run out. `options` are those of `backlogProject`. */
export async function appWithGaps(t, { meta, files, ...options } = {}) {
  const port = await freePort();
  const discovery = {
    app: `http://127.0.0.1:${port}/`,
    start: `node server.mjs ${port}`,
    images: ["design/*.png"],
    pages: [{ page: "/", like: await servePage(t, REFERENCE) }],
  };
  const p = backlogProject(t, {
    files: {
      "PRD.md": "- [x] Add up the cart\n",
      "SPEC.md": SPEC,
      "server.mjs": SERVER,
      "design/brand.png": brandImage(),
      ...sources(false),
      ...files,
    },
    meta: { discovery, ...meta },
    ...options,
  });

  // The task is done once, and reworked three times.
  for (const total of ["0", "items.length", "items[0]", "items.reduce((a, b) => a + b, 0)"]) {
    p.write("src/cart.mjs", `export const total = (items) => ${total};\n`);
    p.sh("git add src && git commit -qm 'Add up the cart' -m 'Trackloop-Task: add-up-the-cart'");
  }

  return Object.assign(p, {
    discovery,
    /** What the app was sent, each as "GET /path". */
    requests: () => p.read(`${p.out}/requests`).trim().split("\n"),
    fix() {
      for (const [file, text] of Object.entries(sources(true))) p.write(file, text);
      p.write(
        "test/cart.test.mjs",
        'import assert from "node:assert";\nimport { total } from "../src/cart.mjs";\nassert.equal(total([2, 3]), 5);\n',
      );
      p.sh("git add src test && git commit -qm 'Close the gaps'");
    },
  });
}
