// GitHub's published OpenAPI description, which holds the stand-in to GitHub's shapes.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { CHECKOUT } from "../sandbox.ts";

const PACKAGE = "@octokit/openapi@24.0.0";

/** The package unpacks to hundreds of megabytes, so it is no dependency, and only one file is kept. */
function description() {
  const kept = join(CHECKOUT, "node_modules/.cache", `${PACKAGE.replace("/", "-")}.json`);
  if (!fs.existsSync(kept)) {
    const cwd = fs.mkdtempSync(`${kept}-`);
    const archive = execFileSync("npm", ["pack", "--silent", PACKAGE], { cwd, encoding: "utf8" });
    const file = "package/generated/api.github.com.json";
    execFileSync("tar", ["xzf", archive.trim(), file], { cwd });
    fs.renameSync(join(cwd, file), kept);
    fs.rmSync(cwd, { recursive: true });
  }
  // OpenAPI 3.0 has `nullable` where JSON Schema has a type.
  return JSON.parse(fs.readFileSync(kept, "utf8"), (_key, value) =>
    value?.nullable === true
      ? { anyOf: [{ ...value, nullable: undefined }, { type: "null" }] }
      : value,
  );
}

export function loadDescription() {
  const { paths, components } = description();
  const options = {
    strict: false,
    validateFormats: false,
    validateSchema: false,
    inlineRefs: false,
    code: { optimize: false },
  };
  const ajv = new Ajv(options).addSchema({ components }, "github");
  const resolved = (node) =>
    node.$ref
      ? resolved(
          node.$ref
            .split("/")
            .slice(2)
            .reduce((at, key) => at[key], components),
        )
      : node;
  const check = (schema, value, what) => {
    const rooted = JSON.parse(JSON.stringify(schema).replaceAll('"#/', '"github#/'));
    schema.validate ??= ajv.compile(rooted);
    assert.ok(schema.validate(value), `${what}: ${JSON.stringify(schema.validate.errors)}`);
  };

  /** Adds the required fields that `given` lacks. A field that GitHub does not have is an error. */
  const filled = (node, given) => {
    const schema = resolved(node);
    const choices = (schema.anyOf ?? schema.oneOf ?? schema.allOf)?.map(resolved);
    if (given === null || (given === undefined && choices?.at(-1).type === "null")) return null;
    if (choices) {
      const fits = ({ properties }) => Object.keys(given ?? {}).every((key) => properties?.[key]);
      return filled(choices.find(fits) ?? choices[0], given);
    }
    if (schema.type === "array") return (given ?? []).map((item) => filled(schema.items, item));
    if (!schema.properties)
      return (
        given ?? schema.enum?.[0] ?? { string: "", boolean: false, object: {} }[schema.type] ?? 0
      );
    const keys = new Set([...(schema.required ?? []), ...Object.keys(given ?? {})]);
    return Object.fromEntries(
      [...keys].map((key) => {
        assert.ok(schema.properties[key], `GitHub has no field "${key}"`);
        return [key, filled(schema.properties[key], given?.[key])];
      }),
    );
  };

  return {
    checkRequest(route, query, body) {
      const [method, path] = route.split(" ");
      const { parameters, requestBody } = paths[path][method.toLowerCase()];
      for (const [name, value] of query) {
        const { schema } = parameters.map(resolved).find((each) => each.name === name) ?? {};
        assert.ok(schema, `${route} takes no "${name}"`);
        check(schema, schema.type === "integer" ? Number(value) : value, `${route}: ${name}`);
      }
      const schema = requestBody?.content["application/json"].schema;
      for (const key of Object.keys(body ?? {}))
        assert.ok(schema.properties[key], `${route} takes no "${key}"`);
      if (schema) check(schema, body, route);
    },
    reply(route, status, given) {
      const [method, path] = route.split(" ");
      const response = paths[path][method.toLowerCase()].responses[status];
      assert.ok(response, `${route} never answers ${status}`);
      const schema = resolved(response).content?.["application/json"].schema;
      const whole = schema && filled(schema, given);
      if (schema) check(schema, whole, route);
      return whole;
    },
  };
}
