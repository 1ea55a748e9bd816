package dev.headroom.example;

import dev.headroom.jdbc.Headroom;
import dev.headroom.jdbc.schedule.Work;
import dev.headroom.spring.CurrentTenant;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import org.springframework.data.domain.Sort;
import org.springframework.http.HttpStatus;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/notes")
class NotesController {
    record Draft(String text) {}

    record Expiry(Instant at) {}

    private final Notes notes;
    private final Headroom pools;

    NotesController(Notes notes, Headroom pools) {
        this.notes = notes;
        this.pools = pools;
    }

    @GetMapping
    @Transactional(readOnly = true)
    public List<Note> list() {
        return notes.findAll(Sort.by("id"));
    }

    @PostMapping
    @Transactional
    public Note add(@RequestBody Draft draft) {
        return notes.save(new Note(draft.text()));
    }

    @PutMapping("/{id}/expiry")
    @ResponseStatus(HttpStatus.ACCEPTED)
    public void expire(@PathVariable("id") long id, @RequestBody Expiry expiry) throws SQLException {
        String tenant = CurrentTenant.name().orElse(null);
        pools.schedule()
                .add(Work.once(tenant, "expire-note").withKey(Long.toString(id)).at(expiry.at()));
    }
}
