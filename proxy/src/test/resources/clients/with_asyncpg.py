import asyncio

import asyncpg


async def work(pool, number):
    async with pool.acquire() as connection:
        assert await connection.fetchval("SHOW work_mem") == "4MB"
        await connection.execute(f"SET work_mem = {101 + number}")
        async with connection.transaction():
            await connection.executemany("INSERT INTO items VALUES ($1, $2)", [(number, ["calm"])] * 3)
            rows = [row async for row in connection.cursor("SELECT * FROM items WHERE n = $1", number, prefetch=2)]
            assert [tuple(row) for row in rows] == [(number, ["calm"])] * 3
        await connection.copy_records_to_table("items", records=[(number, ["glad"])] * 2)
        count = await connection.prepare("SELECT count(*), current_setting('work_mem') FROM items WHERE n = $1")
        assert tuple(await count.fetchrow(number)) == (5, f"{101 + number}kB")
        # The pool's reset has to release this.
        await connection.execute("SELECT pg_advisory_lock($1)", number)


async def main():
    pool = await asyncpg.create_pool()
    await pool.execute("CREATE TYPE mood AS ENUM ('calm', 'glad'); CREATE TABLE items (n int, moods mood[])")
    heard = asyncio.Queue()
    async with pool.acquire() as listener:
        def hear(_connection, _pid, _channel, payload):
            heard.put_nowait(payload)

        await listener.add_listener("news", hear)
        await asyncio.gather(*(work(pool, number) for number in range(60)))
        await pool.execute("NOTIFY news, 'done'")
        assert await heard.get() == "done"
        await listener.remove_listener("news", hear)
    try:
        await pool.execute("SELECT pg_sleep(600)", timeout=0.2)
        raise AssertionError("the sleep was not cancelled")
    except asyncio.TimeoutError:
        pass
    assert await pool.fetchval("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'") == 0
    print("rows", await pool.fetchval("SELECT count(*) FROM items"))
    await pool.close()


asyncio.run(main())
