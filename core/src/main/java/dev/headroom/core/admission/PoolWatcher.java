package dev.headroom.core.admission;

/** Hears of each pool's first and last moment. It is called under a lock, and must not block or call admission. */
public interface PoolWatcher<C> {
    void created(Pool<C> pool, long now);

    /** The pool's totals are final. If the tenant comes back, it gets another pool. */
    void dropped(Pool<C> pool, long now);
}
