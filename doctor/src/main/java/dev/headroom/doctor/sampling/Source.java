package dev.headroom.doctor.sampling;

import java.io.IOException;
import java.util.List;

/** A console or a server that answers queries. */
@FunctionalInterface
public interface Source {
    List<Row> query(String text) throws IOException;
}
