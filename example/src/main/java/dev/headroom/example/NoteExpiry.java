package dev.headroom.example;

import dev.headroom.jdbc.schedule.DueWork;
import dev.headroom.jdbc.schedule.WorkHandler;
import org.springframework.stereotype.Component;

@Component("expire-note")
class NoteExpiry implements WorkHandler {
    private final Notes notes;

    NoteExpiry(Notes notes) {
        this.notes = notes;
    }

    @Override
    public void run(DueWork due) {
        notes.deleteById(Long.parseLong(due.work().key()));
    }
}
