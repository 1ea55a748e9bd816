const assert = require("node:assert/strict");
const { once } = require("node:events");
const { Client, Pool } = require("pg");

async function work(pool, number) {
  const client = await pool.connect();
  await client.query("SELECT set_config('app.owner', $1, false)", [number]);
  await client.query("BEGIN");
  const inserted = await client.query({ name: "add", text: "INSERT INTO items VALUES ($1) RETURNING *", values: [number] });
  assert.deepEqual(inserted.rows, [{ n: number, owner: String(number) }]);
  if (number % 4 === 0) {
    await assert.rejects(client.query("SELECT 1 / $1", [0]), { code: "22012" });
  }
  assert.equal((await client.query("COMMIT")).command, number % 4 === 0 ? "ROLLBACK" : "COMMIT");
  client.release();
  assert.deepEqual((await pool.query("SELECT $1::int AS n", [number])).rows, [{ n: number }]);
}

async function main() {
  const pool = new Pool();
  const listener = new Client();
  await listener.connect();
  await listener.query("LISTEN news");
  await pool.query("CREATE TABLE items (n int, owner text DEFAULT current_setting('app.owner'))");
  await Promise.all(Array.from({ length: 100 }, (_, number) => work(pool, number)));
  const heard = once(listener, "notification");
  await pool.query("SELECT pg_notify('news', count(*)::text) FROM items WHERE owner = n::text");
  console.log("rows", (await heard)[0].payload);
  await Promise.all([listener.end(), pool.end()]);
}

main();
