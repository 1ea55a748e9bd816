from concurrent.futures import ThreadPoolExecutor

import psycopg


def work(number):
    with psycopg.connect() as connection:
        connection.execute(f"CREATE SCHEMA s{number}; SET search_path = s{number}; CREATE TABLE items (n int UNIQUE)")
        connection.commit()
        # From its sixth use a statement is prepared, under a name and a text that all of the threads share.
        for n in range(20):
            connection.execute("INSERT INTO items VALUES (%s)", [number * 1000 + n])
            assert connection.execute("SELECT max(n) FROM items").fetchone() == (number * 1000 + n,)
            connection.commit()
            if n == 10:
                try:
                    connection.execute("INSERT INTO items VALUES (%s)", [number * 1000])
                    raise AssertionError("the duplicate was accepted")
                except psycopg.errors.UniqueViolation:
                    connection.rollback()
        with connection.pipeline():
            connection.cursor().executemany("INSERT INTO items VALUES (%s)", [[-n] for n in range(1, 31)])
        with connection.cursor().copy("COPY items FROM STDIN") as copy:
            for n in range(50):
                copy.write_row([100_000 + n])
        connection.commit()
        with connection.cursor("held", withhold=True) as cursor:
            cursor.execute("SELECT n FROM items")
            connection.commit()
            return len(list(cursor))


with ThreadPoolExecutor(8) as threads:
    print("rows", sum(threads.map(work, range(8))))
