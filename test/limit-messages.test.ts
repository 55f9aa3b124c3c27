import assert from "node:assert/strict";
import { test } from "node:test";
import { classify, kindOf } from "../src/agents/failures/classify.ts";
import { resetTimeIn } from "../src/agents/failures/reset-time.ts";
import { recording } from "./support/recorded.ts";

const iso = (instant) => instant && new Date(instant).toISOString().replace(":00.000Z", "Z");

// Seen at noon UTC on 1 March 2026, by a user in New York. Its clocks go forward on 8 March.
const NOW = Date.parse("2026-03-01T12:00Z");
const EXPECTED = {
  L1: "2026-03-01T15:00Z",
  L3: "2026-09-15T23:00Z",
  L4: "2026-03-02T07:00Z",
  L5: "2026-03-01T21:00Z",
  L6: "2026-03-02T01:00Z",
  L8: "2026-03-01T15:00Z",
  L9: "2025-07-01T16:00Z",
  L10: "2026-03-06T08:09Z",
  L12: "2026-07-06T00:19Z",
  L13: "2026-03-02T01:35Z",
  L14: "2026-05-27T00:35Z",
  L15: "2026-07-10T15:52Z",
  L16: "2026-04-04T15:45:31.000Z",
  L18: undefined,
  L20: "2026-03-01T12:02Z",
  L21: "2026-04-01T00:00Z",
};
const LOOK_ALIKES = { N1: "other", N2: "overloaded", N3: "overloaded" };

for (let at = 0; recording("limit-messages", at); at++) {
  const { id, text, quotaStop } = recording("limit-messages", at);
  test(`message ${id} is ${quotaStop ? "a limit, with its reset instant" : "not a usage limit"}`, async () => {
    const { kind, resetsAt } = await classify(
      { message: text },
      { now: NOW, zone: "America/New_York" },
    );
    assert.equal(kind, quotaStop ? "limit" : LOOK_ALIKES[id]);
    if (quotaStop) assert.deepEqual([id in EXPECTED, iso(resetsAt)], [true, EXPECTED[id]]);
  });
}

test("a reset is read rightly across zones and daylight-saving changes", async () => {
  const cases = [
    // Overnight into summer time, and out of it.
    ["resets 9am (America/Chicago)", "2026-03-08T04:00Z", "UTC", "2026-03-08T14:00Z"],
    ["resets 5am (Europe/Vilnius)", "2026-10-24T20:00Z", "UTC", "2026-10-25T03:00Z"],
    // A time that is skipped, and one that comes twice.
    ["resets 2:30am", "2026-03-08T05:00Z", "America/New_York", "2026-03-08T07:30Z"],
    ["resets 1:30am", "2026-11-01T05:00Z", "America/New_York", "2026-11-01T05:30Z"],
    ["resets 1:30am", "2026-11-01T06:10Z", "America/New_York", "2026-11-01T06:30Z"],
    ["resets 12am", "2026-06-01T12:00Z", "Asia/Kathmandu", "2026-06-01T18:15Z"],
    [
      "resets 8pm (Pacific/Auckland)",
      "2026-01-01T23:00Z",
      "America/Los_Angeles",
      "2026-01-02T07:00Z",
    ],
    ["resets 7:06am (UTC)", "2026-12-25T05:06Z", "Asia/Tokyo", "2026-12-25T07:06Z"],
    ["resets Jan 2 at 7pm", "2026-12-30T12:00Z", "UTC", "2027-01-02T19:00Z"],
    ["resets 5pm", "2026-06-01T17:02Z", "UTC", "2026-06-01T17:00Z"],
    [
      "available again tomorrow at 09:15",
      "2026-06-01T06:00Z",
      "Europe/Berlin",
      "2026-06-02T07:15Z",
    ],
    ["resets Monday at 9am", "2026-06-05T12:00Z", "UTC", "2026-06-08T09:00Z"],
    [
      "locked until 2026-06-02T03:00:00+02:00",
      "2026-06-01T06:00Z",
      "Asia/Tokyo",
      "2026-06-02T01:00Z",
    ],
    ["try again at 3. März 2026, 14:05", "2026-03-01T06:00Z", "Europe/Berlin", "2026-03-03T13:05Z"],
    ["Your quota will reset after 1h30m0s.", "2026-06-01T06:00Z", "UTC", "2026-06-01T07:30Z"],
    [
      "50 requests in 1 day. Try again in 20 minutes",
      "2026-06-01T06:00Z",
      "UTC",
      "2026-06-01T06:20Z",
    ],
    [
      "50 requests in 24 hours. Resets at 11am (UTC)",
      "2026-06-01T06:00Z",
      "UTC",
      "2026-06-01T11:00Z",
    ],
    ["Resets in 02:30:00", "2026-06-01T06:00Z", "UTC", "2026-06-01T08:30Z"],
    ["Please wait and try again later.", "2026-06-01T06:00Z", "UTC", undefined],
  ];
  for (const [text, now, zone, expected] of cases) {
    assert.equal(iso(await resetTimeIn(text, Date.parse(now), zone)), expected, text);
  }
});

test("failures are classified by kind, however they are worded", () => {
  const kinds = {
    limit: [
      "You have used up your monthly allowance",
      "Daily limit has been reached",
      "Error: HTTP 429",
      "RESOURCE_EXHAUSTED",
      "You exceeded your current quota, please check your plan and billing details.\nPlease retry in 34s.",
      "You're out of extra usage · resets 3pm",
    ],
    overloaded: [
      "API Error: 529 Overloaded",
      "503 Service Unavailable",
      "504 Gateway Timeout",
      "HTTP/1.1 503",
    ],
    network: [
      "connect ECONNREFUSED 127.0.0.1:1",
      "API Error: Connection error.",
      "Request timed out",
      "Could not resolve host: x",
    ],
    auth: ["Invalid API key · Please run /login", "OAuth error: expired access token"],
    credit: ["Your credit balance is too low", "insufficient_quota"],
    unknown_model: ["The model `gpt-0` does not exist"],
    task: [
      "You have exceeded the context window limit",
      "Reached maximum number of turns (1)",
      "input exceeded the maximum token limit",
    ],
    other: [
      "Added a rate limit to the API",
      "429 tests passed",
      "RangeError at line 503",
      "Error: Disk quota exceeded",
      "SyntaxError: Invalid or unexpected token",
    ],
  };
  for (const [kind, messages] of Object.entries(kinds)) {
    for (const message of messages) assert.equal(kindOf({ message }), kind, message);
  }
  assert.equal(kindOf({ message: "insufficient_quota", status: 429 }), "credit");
  assert.equal(
    kindOf({ message: "Kontingent aufgebraucht" }, ["kontingent (ist )?aufgebraucht"]),
    "limit",
  );
});
