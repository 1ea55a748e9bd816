SET lock_timeout = '1min';
ALTER TABLE items ADD price int NOT NULL DEFAULT 7;
INSERT INTO items (name) VALUES ('second');
