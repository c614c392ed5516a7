#pragma once

namespace weft::detail {

// Membership of an intrusive list. A type derives from one Link for each list that it can be in.
template <class Tag>
class Link {
public:
    constexpr Link() noexcept = default;
    Link(const Link&) = delete;
    Link& operator=(const Link&) = delete;
    ~Link() = default;

    [[nodiscard]] bool linked() const noexcept { return next_ != this; }

    void unlink() noexcept {
        join_neighbours();
        previous_ = next_ = this;
    }

    // Takes the place of `other` in its list, if it is in one.
    void replace(Link& other) noexcept {
        if (!other.linked()) return;
        insert_before(other);
        other.unlink();
    }

private:
    template <class, class>
    friend class List;

    void join_neighbours() noexcept {
        previous_->next_ = next_;
        next_->previous_ = previous_;
    }

    void insert_before(Link& place) noexcept {
        previous_ = place.previous_;
        next_ = &place;
        previous_->next_ = this;
        place.previous_ = this;
    }

    Link* previous_ = this;
    Link* next_ = this;
};

// A list that owns nothing and never allocates.
template <class T, class Tag = T>
class List {
public:
    class Iterator {
    public:
        explicit Iterator(Link<Tag>* at) noexcept : at_(at) {}
        T& operator*() const noexcept { return static_cast<T&>(*at_); }
        void operator++() noexcept { at_ = at_->next_; }
        bool operator==(const Iterator&) const noexcept = default;

    private:
        Link<Tag>* at_;
    };

    [[nodiscard]] bool empty() const noexcept { return !head_.linked(); }
    [[nodiscard]] T* first() const noexcept { return item(head_.next_); }
    [[nodiscard]] T* last() const noexcept { return item(head_.previous_); }
    [[nodiscard]] T* after(const Link<Tag>& link) const noexcept { return item(link.next_); }
    [[nodiscard]] T* before(const Link<Tag>& link) const noexcept { return item(link.previous_); }
    [[nodiscard]] Iterator begin() const noexcept { return Iterator(head_.next_); }
    [[nodiscard]] Iterator end() const noexcept { return Iterator(head_.next_->previous_); }

    void push_back(Link<Tag>& link) noexcept { link.insert_before(head_); }
    void push_front(Link<Tag>& link) noexcept { link.insert_before(*head_.next_); }
    static void insert(Link<Tag>& link, Link<Tag>& before) noexcept { link.insert_before(before); }
    static void remove(Link<Tag>& link) noexcept { link.unlink(); }
    // As remove(), for a link that is never used again.
    static void discard(Link<Tag>& link) noexcept { link.join_neighbours(); }

    // This list must be empty.
    void take_all(List& other) noexcept { head_.replace(other.head_); }

    // Moves all of this list to just before `place`, wherever that is.
    void move_all_before(Link<Tag>& place) noexcept {
        if (empty()) return;
        Link<Tag>& front = *head_.next_;
        Link<Tag>& back = *head_.previous_;
        head_.previous_ = head_.next_ = &head_;
        front.previous_ = place.previous_;
        front.previous_->next_ = &front;
        back.next_ = &place;
        place.previous_ = &back;
    }

    T* pop_front() noexcept {
        T* front = first();
        if (front != nullptr) remove(*front);
        return front;
    }

    // A merge sort, which keeps equal items in order.
    template <class Less>
    void sort(Less less) noexcept {
        if (head_.next_ == head_.previous_) return;
        List back;
        for (T* middle = first(); middle != nullptr && middle != last(); middle = after(*middle)) {
            Link<Tag>& moved = *head_.previous_;
            moved.unlink();
            back.push_front(moved);
        }
        sort(less);
        back.sort(less);
        T* place = first();
        while (T* next = back.pop_front()) {
            while (place != nullptr && !less(*next, *place)) place = after(*place);
            place != nullptr ? insert(*next, *place) : push_back(*next);
        }
    }

private:
    T* item(Link<Tag>* link) const noexcept { return link == &head_ ? nullptr : &static_cast<T&>(*link); }

    Link<Tag> head_;
};

}  // namespace weft::detail
