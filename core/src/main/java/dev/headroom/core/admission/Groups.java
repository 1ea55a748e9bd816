package dev.headroom.core.admission;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The count of places in each {@link Group}. This object's lock is taken inside a pool's.
 *
 * <p>A <em>member</em> is one key of one pool. One that has a waiter and finds a group full <em>claims</em> a place,
 * and the group then reclaims one connection at a time from other members. A place comes back in a callback and not
 * under its pool's lock, so that it goes to the claimant that holds the fewest and not to the pool that had it.
 */
final class Groups {
    private static final class Count {
        final Group group;
        final Set<Member> members = new LinkedHashSet<>();
        final Set<Member> claimants = new LinkedHashSet<>();
        int taken;
        boolean reclaiming;
        long reclaimedAt;

        Count(Group group) {
            this.group = group;
        }

        /** A close that drags on must not hold up the next for good. */
        boolean mayReclaim(long now) {
            return !reclaiming || now - reclaimedAt >= Allowances.TURN;
        }
    }

    private static final class Member {
        final Places places;
        final Object key;
        List<Count> counts = List.of();
        int held;
        long ticket;
        boolean claimedAgain;

        @Nullable
        Count claimed;

        Member(Places places, Object key) {
            this.places = places;
            this.key = key;
        }
    }

    private record Spare(Member member, long idleNanos) {}

    private final Map<List<String>, Count> counts = new HashMap<>();
    private final Set<Member> members = new LinkedHashSet<>();

    /** The groups that have a claimant or are above their limit. */
    private final Set<Count> pressed = new LinkedHashSet<>();

    private volatile boolean anyPressed;
    private volatile boolean inUse;
    private long tickets;

    /** Counts every connection afresh, since the answers of {@link Places#groupsOf} have changed. */
    synchronized void regroup(long now) {
        inUse = true;
        counts.clear();
        pressed.clear();
        for (Member member : members) {
            boolean claiming = member.claimed != null;
            member.claimed = null;
            join(member);
            if (claiming) {
                Callbacks.post(() -> member.places.pool.reconsider(now));
            }
        }
        List.copyOf(members).forEach(this::dropIfUnused);
        counts.values().forEach(this::notePressure);
        anyPressed = !pressed.isEmpty();
    }

    /** Offers free places to the claimants, and reclaims for those that are left. Call it with no lock held. */
    void review(long now) {
        if (!anyPressed) {
            return;
        }
        for (Member member : claimants()) {
            member.places.pool.reconsider(now);
            withdrawIfStale(member);
        }
        for (List<Member> holders : holdersToReclaimFrom(now)) {
            List<Spare> spares = new ArrayList<>();
            holders.forEach(member -> spares.add(new Spare(member, member.places.pool.longestIdle(member.key, now))));
            spares.sort(Comparator.comparingLong(spare -> -spare.idleNanos));
            for (Spare spare : spares) {
                if (spare.idleNanos < 0 || spare.member.places.pool.yieldToGroup(spare.member.key, now)) {
                    break;
                }
            }
        }
    }

    private synchronized List<Member> claimants() {
        List<Member> claimants = new ArrayList<>();
        pressed.forEach(count -> claimants.addAll(count.claimants));
        claimants.forEach(member -> member.claimedAgain = false);
        claimants.sort(Comparator.<Member>comparingInt(member -> member.held).thenComparingLong(m -> m.ticket));
        return claimants;
    }

    private synchronized void withdrawIfStale(Member member) {
        if (!member.claimedAgain && member.claimed != null) {
            withdraw(member);
            dropIfUnused(member);
        }
    }

    private synchronized List<List<Member>> holdersToReclaimFrom(long now) {
        return pressed.stream()
                .filter(count -> count.mayReclaim(now))
                .map(count -> count.members.stream().filter(m -> m.held > 0).toList())
                .toList();
    }

    private void join(Member member) {
        member.counts = member.places.groupsOf.apply(member.key).stream()
                .map(group -> counts.computeIfAbsent(idOf(group), id -> new Count(group)))
                .toList();
        for (Count count : member.counts) {
            count.members.add(member);
            count.taken += member.held;
        }
    }

    private void dropIfUnused(Member member) {
        if (member.held > 0 || member.claimed != null) {
            return;
        }
        members.remove(member);
        member.places.byKey.remove(member.key);
        for (Count count : member.counts) {
            count.members.remove(member);
            if (count.members.isEmpty()) {
                counts.remove(idOf(count.group));
            }
        }
    }

    private void withdraw(Member member) {
        Count count = member.claimed;
        if (count != null) {
            member.claimed = null;
            count.claimants.remove(member);
            notePressure(count);
        }
    }

    private void notePressure(Count count) {
        if (count.taken > count.group.limit() || !count.claimants.isEmpty()) {
            pressed.add(count);
        } else {
            pressed.remove(count);
        }
        anyPressed = !pressed.isEmpty();
    }

    private static List<String> idOf(Group group) {
        return List.of(group.setting(), group.name());
    }

    private static @Nullable Count firstFull(Member member) {
        for (Count count : member.counts) {
            if (count.taken >= count.group.limit()) {
                return count;
            }
        }
        return null;
    }

    /** Each case either evens out the shares or has let a turn pass, so two busy members do not trade places. */
    private static boolean isOwed(Member claimant, Member holder, Slot<?> slot, long now) {
        boolean idle = slot.state == Slot.State.IDLE;
        return claimant != holder
                && (holder.held > claimant.held + 1
                        || (idle && now - slot.idleSince >= Allowances.TURN)
                        || (claimant.held == 0 && (idle || now - slot.dialledAt >= Allowances.TURN)));
    }

    /** One pool's places in the groups. Called under that pool's lock. */
    final class Places {
        private final PoolState<?> pool;
        private final Function<Object, List<Group>> groupsOf;
        private final Map<Object, Member> byKey = new HashMap<>();

        Places(PoolState<?> pool, Function<Object, List<Group>> groupsOf) {
            this.pool = pool;
            this.groupsOf = groupsOf;
        }

        /** Whether a group has no place for some key that the pool holds or waits for. */
        boolean anyFull() {
            if (!inUse) {
                return false;
            }
            synchronized (Groups.this) {
                return byKey.values().stream().anyMatch(member -> firstFull(member) != null);
            }
        }

        /** A group that has no place for this key. */
        @Nullable
        Group fullFor(Object key) {
            if (!inUse) {
                return null;
            }
            synchronized (Groups.this) {
                Member member = member(key);
                Count full = firstFull(member);
                dropIfUnused(member);
                return full == null ? null : full.group;
            }
        }

        /** Whether a group has no place for this key, which then claims one. */
        boolean claimIfFull(Object key, long now) {
            if (!inUse) {
                return false;
            }
            synchronized (Groups.this) {
                Member member = member(key);
                Count full = firstFull(member);
                if (full == null) {
                    dropIfUnused(member);
                    return false;
                }
                member.claimedAgain = true;
                if (member.claimed == null) {
                    member.ticket = ++tickets;
                    Callbacks.post(() -> review(now));
                }
                if (member.claimed != full) {
                    withdraw(member);
                    member.claimed = full;
                    full.claimants.add(member);
                    notePressure(full);
                }
                return true;
            }
        }

        /**
         * Takes a place in all of the key's groups, or in none. Another pool may have taken the last since a waiter saw
         * it free, and that waiter must then claim one, or nothing would wake it.
         */
        boolean tryTake(Object key, long now) {
            synchronized (Groups.this) {
                if (pool.hasWaiters() && claimIfFull(key, now)) {
                    return false;
                }
                Member member = member(key);
                if (firstFull(member) != null) {
                    dropIfUnused(member);
                    return false;
                }
                member.held++;
                member.counts.forEach(count -> count.taken++);
                withdraw(member);
                return true;
            }
        }

        void giveBack(Object key, long now) {
            Callbacks.post(() -> {
                putBack(key);
                review(now);
            });
        }

        /** Frees a place and offers it to nobody. */
        void putBack(Object key) {
            synchronized (Groups.this) {
                Member member = member(key);
                member.held--;
                for (Count count : member.counts) {
                    count.taken--;
                    count.reclaiming = false;
                    notePressure(count);
                }
                dropIfUnused(member);
            }
        }

        /** Whether a group wants this slot's place, which is idle or being released. If so, it must be closed. */
        boolean reclaims(Slot<?> slot, long now) {
            if (!anyPressed) {
                return false;
            }
            synchronized (Groups.this) {
                Member holder = member(slot.key());
                for (Count count : holder.counts) {
                    if (count.mayReclaim(now) && wants(count, holder, slot, now)) {
                        count.reclaiming = true;
                        count.reclaimedAt = now;
                        holder.ticket = ++tickets;
                        return true;
                    }
                }
                return false;
            }
        }

        private boolean wants(Count count, Member holder, Slot<?> slot, long now) {
            if (count.taken != count.group.limit()) {
                return count.taken > count.group.limit();
            }
            for (Member claimant : count.claimants) {
                if (isOwed(claimant, holder, slot, now)) {
                    return true;
                }
            }
            return false;
        }

        private Member member(Object key) {
            Member member = byKey.get(key);
            if (member == null) {
                member = new Member(this, key);
                join(member);
                byKey.put(key, member);
                members.add(member);
            }
            return member;
        }
    }
}
