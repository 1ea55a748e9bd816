package dev.headroom.jdbc.schedule;

/** Does one kind of work. A crash can make it run again for the same item, so it should be safe to repeat. */
@FunctionalInterface
public interface WorkHandler {
    /** Throwing has the work tried again later. An interrupt means that this process is giving the work up. */
    void run(DueWork due) throws Exception;
}
