// A JavaScript number is exact only up to 2^53. Use the js53 layout, or keep IDs as text.
import assert from "node:assert/strict";
import pg from "pg";

// node-postgres reads the PG* environment variables.
const client = new pg.Client();
await client.connect();

async function one<Row extends pg.QueryResultRow>(sql: string, ...values: unknown[]): Promise<Row> {
  const [row] = (await client.query<Row>(sql, values)).rows;
  assert.ok(row);
  return row;
}

await client.query(`
  SELECT id_gen.register('chat.message', 'SNOWFLAKE', options => '{"layout": "js53"}');
  SELECT id_gen.register('chat.room', 'SNOWFLAKE', prefix => 'room', expose_scope => 'EXTERNAL');
  CREATE TABLE message (id bigint PRIMARY KEY DEFAULT id_next_int64('chat.message'), body text NOT NULL);
  CREATE TABLE room (id bigint PRIMARY KEY DEFAULT id_next_int64('chat.room'), name text NOT NULL);
`);

// A bigint arrives as a string. A js53 ID survives the trip through a number, and through JSON.
const message = await one<{ id: string }>("INSERT INTO message (body) VALUES ($1) RETURNING id", "hello");
const messageId: number = JSON.parse(message.id);
assert.ok(Number.isSafeInteger(messageId));
assert.deepEqual(await one("SELECT body FROM message WHERE id = $1", messageId), { body: "hello" });

// A default snowflake would not, so browsers get its text form.
const room = await one<{ id: string; handle: string }>(
  "INSERT INTO room (name) VALUES ($1) RETURNING id, id_encode('chat.room', id) AS handle",
  "lobby",
);
assert.ok(!Number.isSafeInteger(Number(room.id)));
assert.match(room.handle, /^room_\w{14}$/);

const findRoom = "SELECT id, name FROM room WHERE id = id_decode('chat.room', $1)";
assert.deepEqual(await one(findRoom, room.handle), { id: room.id, name: "lobby" });

// The check character catches a typing mistake.
const mistyped = room.handle.slice(0, -1) + (room.handle.endsWith("7") ? "8" : "7");
await assert.rejects(one(findRoom, mistyped), { code: "22P02" });

await client.end();
console.log(`node-postgres saved message ${messageId} and ${room.handle}`);
