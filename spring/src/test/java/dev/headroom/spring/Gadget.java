package dev.headroom.spring;

import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;

@Entity
class Gadget {
    @Id
    @GeneratedValue
    long id;
}
