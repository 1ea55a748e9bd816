package dev.headroom.proxy.config;

/**
 * A value that lies over the file and under the environment.
 *
 * @param key as in TOML, or a key of [pgbouncer], whose text is then read as in a pgbouncer.ini
 * @param origin names the value's source in errors
 */
public record Preset(String key, String text, String origin) {
    @Override
    public String toString() {
        return key + " from " + origin;
    }
}
