-- A platform database with both tables in format 1. Later releases must open it as it is.
CREATE SCHEMA headroom_platform;

CREATE TABLE headroom_platform.formats (name text PRIMARY KEY, version int NOT NULL);
INSERT INTO headroom_platform.formats VALUES ('tenants', 1), ('work', 1);

CREATE TABLE headroom_platform.tenants (
    name text COLLATE "C" PRIMARY KEY,
    database text,
    url text,
    role text,
    password_from text CHECK (password_from ~ '^(env|file):'),
    overrides jsonb NOT NULL DEFAULT '{}' CHECK (jsonb_typeof(overrides) = 'object'),
    CHECK ((database IS NULL) <> (url IS NULL)));
INSERT INTO headroom_platform.tenants VALUES
    ('acme', 'shop_acme', NULL, 'acme', 'file:/run/secrets/acme', '{}'),
    ('zénith', NULL, 'postgres://db2/zenith', 'zenith', 'env:ZENITH_PASSWORD',
     '{"max_connections": "8", "write_reserve_percent": "50", "max_waiters": "100",
       "connect_timeout": "2s", "idle_timeout": "1m", "max_lifetime": "2h"}');

CREATE TABLE headroom_platform.work (
    tenant text COLLATE "C" NOT NULL,
    kind text COLLATE "C" NOT NULL,
    key text COLLATE "C" NOT NULL,
    payload text NOT NULL,
    due_at timestamptz NOT NULL,
    period_ms bigint CHECK (period_ms > 0),
    next_attempt timestamptz NOT NULL,
    attempts int NOT NULL DEFAULT 0,
    last_failure text,
    revision bigint NOT NULL DEFAULT 0,
    cancelled boolean NOT NULL DEFAULT false,
    claim uuid UNIQUE,
    claimed_until timestamptz,
    PRIMARY KEY (tenant, kind, key));
CREATE INDEX ON headroom_platform.work (next_attempt);
INSERT INTO headroom_platform.work VALUES
    ('', 'sweep', '', '', '2020-01-01 00:00Z', 600000, '2020-01-01 00:00Z', 0, NULL, 0, false, NULL, NULL),
    ('acme', 'remind', 'cart-17', 'é', '2020-01-02 00:00Z', NULL, '2020-01-02 00:05Z', 2, 'java.sql.SQLException 40001', 1, false,
     '00000000-0000-4000-8000-000000000001', '2020-01-02 00:05Z');
